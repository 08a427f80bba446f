export { modelNamePattern, modelNameRemedy } from '../../contract/nodes/formats.ts';
