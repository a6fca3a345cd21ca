import { keyProblem, LIMITS } from '#protocol';
import type { ListQuery } from '#sessions';
import { CallRequest } from './call.dto';
import { Count, Flag, Text, Texts } from './members';

const keyOrEmpty = (text: unknown): string | undefined => (text === '' ? undefined : keyProblem(text));

export class ListRequest extends CallRequest implements ListQuery {
  @Text('Only keys that start with this text. It has no wildcards.', keyOrEmpty)
  Prefix?: string;

  @Texts('Only these keys. Those that are not there are left out.', LIMITS.pageSize.max)
  SessionKeys?: string[];

  @Flag('Leave the values out.')
  KeysOnly?: boolean;

  @Text("The previous page's `Next`.", keyOrEmpty)
  After?: string;

  @Count('The most items on the page. Large values make it shorter.', { min: 1, ...LIMITS.pageSize })
  PageSize?: number;
}
