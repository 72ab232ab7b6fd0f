import { RESPONSE_CODES } from '../model/states';
import { millisecondsOf } from './clock';

export const isoTime = (column: string) =>
  `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const quotedOrNull = (value: string) => `coalesce('"' || ${value} || '"', 'null')`;

const responseCode = `CASE status ${Object.entries(RESPONSE_CODES)
  .map(([status, code]) => `WHEN '${status}' THEN '${code}'`)
  .join(' ')} END`;

/**
 * A `LedgerSnapshot` of a row of `payments`. The ledger writes the JSON, so that a node does as
 * little for a poll without Redis as with it. The columns' domains leave nothing to escape.
 */
export const SNAPSHOT_COLUMNS = `
  transaction_no AS "transactionNo",
  pos_id AS "posId",
  status_version AS version,
  status = 'PENDING' AS pending,
  ${millisecondsOf('expires_at')}::bigint AS "deadlineMs",
  concat(
    '{"transactionNo":"', transaction_no,
    '","posId":"', pos_id,
    '","orderNo":"', order_no,
    '","status":"', status,
    '","stage":"', stage,
    '","responseCode":"', ${responseCode},
    '","statusVersion":', status_version,
    ',"amount":', amount,
    ',"refundedAmount":', refunded_amount,
    ',"currency":"', currency,
    '","channel":', ${quotedOrNull('channel')},
    ',"approvalNo":', ${quotedOrNull('approval_no')},
    ',"createdAt":"', ${isoTime('created_at')},
    '","approvedAt":', ${quotedOrNull(isoTime('approved_at'))},
    ',"expiresAt":"', ${isoTime('expires_at')}, '"}'
  ) AS json`;
