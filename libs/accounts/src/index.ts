export type { Account } from './account';
export * from './accounts';
export * from './admission';
export { checkApiKey, hashApiKey, newApiKey } from './api-key';
export * from './directory';
export * from './pleasanter-login';
export * from './user-admin';
