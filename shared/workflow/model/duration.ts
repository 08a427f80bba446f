export { formatDuration, waitMsOf } from '../../contract/nodes/duration.ts';
