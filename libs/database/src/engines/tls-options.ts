import type { ConnectionOptions } from 'node:tls';
import type { Tls } from '#config';

export function tlsOptions({ mode, ca, cert, key }: Tls): ConnectionOptions | undefined {
  if (mode === 'disable') return undefined;
  const options = { ca, cert, key, rejectUnauthorized: mode !== 'prefer' && mode !== 'require' };
  return mode === 'verify-ca' ? { ...options, checkServerIdentity: () => undefined } : options;
}
