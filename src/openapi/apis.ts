// The description of each HTTP port.
import type { Mode } from '../model/directory';
import { DIRECTORY, SUPPORT } from './admin';
import { CHANNELS, SANDBOX } from './channels';
import { documentOf, type Operation, type Section } from './document';
import { MERCHANT } from './merchant';
import { ADMIN_NODE, HEALTH } from './node';
import { POS } from './pos';

const ERRORS = 'Errors are RFC 9457 problem documents with a `responseCode`.';

const POS_KEYS = {
  terminalKey: "A terminal's key. The sandbox prints the one for POS-0001 when it starts.",
  merchantKey: "A merchant's key, which works for all of its terminals.",
};

const SANDBOX_TILL: Section = {
  ...POS,
  name: 'Sandbox till',
  description: "A till's requests again, so that `tillgate replay` needs only this port.",
  operations: POS.operations.map((operation) => {
    return { ...operation, route: operation.route.replace(' ', ' /sandbox') as Operation['route'] };
  }),
};

export const posDocument = (mode: Mode) =>
  documentOf({
    title: 'Tillgate API',
    description:
      'Create a payment, show its `qr`, and ask until it is no longer `PENDING`. ' +
      `Every request is safe to repeat. ${ERRORS}`,
    keys: POS_KEYS,
    sections: [POS, MERCHANT, CHANNELS, ...(mode === 'sandbox' ? [SANDBOX] : []), HEALTH],
  });

export const adminDocument = (mode: Mode) =>
  documentOf({
    title: 'Tillgate admin API',
    description: `Keys are shown once, and nothing is deleted: set \`disabled\`. ${ERRORS}`,
    keys: {
      adminKey: 'TILLGATE_ADMIN_KEY, or the one that the sandbox prints when it starts.',
      ...(mode === 'sandbox' && POS_KEYS),
    },
    sections: [
      ...DIRECTORY,
      SUPPORT,
      ADMIN_NODE,
      ...(mode === 'sandbox' ? [SANDBOX_TILL, SANDBOX] : []),
    ],
  });
