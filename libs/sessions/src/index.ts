export * from './locks';
export { Lookout, type Siblings } from './lookout';
export type { Owner } from './owner';
export * from './secret';
export * from './tokens';
export { type Changes, type Item, type Listing, type ListQuery, Values } from './values';
export * from './waiter';
export * from './watches';
