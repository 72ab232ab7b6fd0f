import { constants } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { reasonOf, StartFailure } from './failure';

function read(file: string, setting: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    // Not the message, which quotes the value: it may be the key itself, and not its file.
    const { code } = error as NodeJS.ErrnoException;
    throw new StartFailure(`${setting} must name a PEM file that can be read (${code}).`);
  }
}

/** Reads a certificate chain and its key, and checks that they belong together. */
export function loadTls(certFile: string, keyFile: string): SecureContextOptions {
  const options = {
    cert: read(certFile, 'TILLGATE_TLS_CERT'),
    key: read(keyFile, 'TILLGATE_TLS_KEY'),
    minVersion: 'TLSv1.2' as const,
    secureOptions: constants.SSL_OP_NO_RENEGOTIATION,
  };
  try {
    createSecureContext(options);
  } catch (error) {
    throw new StartFailure(
      'TILLGATE_TLS_CERT and TILLGATE_TLS_KEY must be a PEM certificate and its unencrypted key: ' +
        reasonOf(error),
    );
  }
  return options;
}

/** From a tool's `--tls` and `--ca`. Nothing for a connection in the clear. */
export function clientTls({ tls, ca }: { tls?: boolean; ca?: string }) {
  if (ca) return { ca: read(ca, '--ca') };
  return tls ? {} : undefined;
}
