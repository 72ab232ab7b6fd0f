// What the console shows and asks of each kind of entry.
import type { Entries, EntryKind } from '../../../model/directory';
import type { Columns } from './list';
import { withQuery } from './session';

export interface Setting {
  /** The API's field; `qr.city` is `city` within `qr`. */
  name: string;
  label: string;
  type?: 'list' | 'flag' | 'nullable';
  hint?: string;
  required?: boolean;
  /** Set once, at creation. */
  fixed?: boolean;
}

interface Description<Entry> {
  noun: string;
  secret: 'key' | 'secret';
  idOf: (entry: Entry) => string;
  columns: Columns<Entry>;
  settings: Setting[];
}

const idSetting = (name: string, label: string): Setting => ({
  name,
  label,
  hint: 'Up to 16 characters, with no spaces',
  required: true,
  fixed: true,
});

export const KINDS: { [Kind in EntryKind]: Description<Entries[Kind]> } = {
  merchants: {
    noun: 'merchant',
    secret: 'key',
    idOf: ({ merchantId }) => merchantId,
    columns: {
      Name: ({ name }) => name,
      Channels: ({ channels }) => channels.join(', ') || 'None',
      Currency: ({ currency, timeZone }) => `${currency} · ${timeZone}`,
      Terminals: ({ merchantId }) => <a href={withQuery('#/terminals', { merchantId })}>Show</a>,
    },
    settings: [
      idSetting('merchantId', 'Merchant id'),
      { name: 'name', label: 'Name', required: true },
      { name: 'channels', label: 'Channels', type: 'list', hint: 'Their ids, with commas between' },
      { name: 'currency', label: 'Currency', hint: 'KRW if empty', fixed: true },
      { name: 'timeZone', label: 'Time zone', hint: 'Asia/Seoul if empty', fixed: true },
      { name: 'qr.name', label: 'QR name', hint: 'In ASCII; at first, the id' },
      { name: 'qr.city', label: 'QR city', hint: 'In ASCII; at first, SEOUL' },
      { name: 'qr.country', label: 'QR country', hint: 'Two capitals; at first, KR' },
      { name: 'qr.category', label: 'QR category', hint: 'Four digits; at first, 5999' },
    ],
  },
  terminals: {
    noun: 'terminal',
    secret: 'key',
    idOf: ({ posId }) => posId,
    columns: {
      Name: ({ name }) => name ?? '–',
      Merchant: ({ merchantId }) => (
        <a href={withQuery('#/merchants', { search: merchantId })}>{merchantId}</a>
      ),
      Networks: ({ networks, networkWrites }) =>
        networks.length > 0 ? networks.join(', ') + (networkWrites ? ' (may write)' : '') : '–',
    },
    settings: [
      { name: 'merchantId', label: 'Merchant id', required: true, fixed: true },
      idSetting('posId', 'Terminal id'),
      { name: 'name', label: 'Name', type: 'nullable' },
      {
        name: 'networks',
        label: 'Networks',
        type: 'list',
        hint: 'From which it may ask over TCP with no key, such as 10.20.0.0/16',
      },
      { name: 'networkWrites', label: 'Those may also create, cancel and refund', type: 'flag' },
      { name: 'trace', label: 'Log its TCP frames', type: 'flag' },
    ],
  },
  channels: {
    noun: 'channel',
    secret: 'secret',
    idOf: ({ channelId }) => channelId,
    columns: { Name: ({ name }) => name, 'Notify URL': ({ notifyUrl }) => notifyUrl ?? '–' },
    settings: [
      idSetting('channelId', 'Channel id'),
      { name: 'name', label: 'Name', required: true },
      { name: 'notifyUrl', label: 'Notify URL', hint: 'Where refunds and reversals are posted' },
    ],
  },
};
