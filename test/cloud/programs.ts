export { install as setup } from './offline/install.ts';
