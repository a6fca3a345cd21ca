export { DOCS_PATH } from './docs/serve-docs';
export * from './operations/logger';
export * from './service';
