// The description of each HTTP port.
import type { Mode } from '../model/directory';
import { DIRECTORY, SUPPORT } from './admin';
import { CHANNELS, SANDBOX } from './channels';
import { documentOf } from './document';
import { MERCHANT } from './merchant';
import { ADMIN_NODE, HEALTH } from './node';
import { POS } from './pos';

const ERRORS = 'Errors are RFC 9457 problem documents with a `responseCode`.';

export const posDocument = (mode: Mode) =>
  documentOf({
    title: 'Tillgate API',
    description:
      'Create a payment, show its `qr`, and ask until it is no longer `PENDING`. ' +
      `Every request is safe to repeat. ${ERRORS}`,
    keys: {
      terminalKey: "A terminal's key. The sandbox prints the one for POS-0001 when it starts.",
      merchantKey: "A merchant's key, which works for all of its terminals.",
    },
    sections: [POS, MERCHANT, CHANNELS, ...(mode === 'sandbox' ? [SANDBOX] : []), HEALTH],
  });

export const adminDocument = () =>
  documentOf({
    title: 'Tillgate admin API',
    description: `Keys are shown once, and nothing is deleted: set \`disabled\`. ${ERRORS}`,
    keys: { adminKey: 'TILLGATE_ADMIN_KEY, or the one that the sandbox prints when it starts.' },
    sections: [...DIRECTORY, SUPPORT, ADMIN_NODE],
  });
