import type { Config } from '../config';
import type { Ports } from '../listeners';
import { reachable } from '../runtime/listen';
import type { SavedKeys } from './data-dir';
import { DEMO_MERCHANT, DEMO_TERMINAL } from './demo';

const inUrl = (bound: string) => {
  const host = reachable(bound);
  return host.includes(':') ? `[${host}]` : host;
};

export function welcome(config: Config, ports: Ports, keys: SavedKeys) {
  const host = inUrl(config.host);
  const scheme = (name: string) => (config.tls?.listeners.includes(name) ? 'https' : 'http');
  const site = `${scheme('http')}://${host}:${ports.httpPort}`;
  const adminSite = `${scheme('admin')}://${inUrl(config.adminHost)}:${ports.adminPort}`;
  const pos = `${site}/v1/pos/${DEMO_TERMINAL.posId}`;
  return `
Tillgate sandbox. It is not for real money: a crash can lose its latest changes.

  Try a payment  ${site}/sandbox
  POS over HTTP  ${site}  (described at /docs)
  POS over TCP   ${host}:${ports.tcpPort}
  Console        ${adminSite}  (and the admin API)

  Terminal key   ${keys.terminalKey}  (${DEMO_TERMINAL.posId})
  Merchant key   ${keys.merchantKey}  (${DEMO_MERCHANT.merchantId})
  Admin key      ${keys.adminKey ?? 'as set in TILLGATE_ADMIN_KEY'}

Take a payment, and look it up. The sandbox's wallet approves it after 3 seconds.

  KEY=${keys.terminalKey}
  curl ${pos}/payments -H "Authorization: Bearer $KEY" \\
    -H 'Content-Type: application/json' -d '{"orderNo":"A-1","amount":12000}'
  curl ${pos}/orders/A-1 -H "Authorization: Bearer $KEY"

`;
}
