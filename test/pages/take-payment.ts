// A vendor's program. The test generates ./api from /openapi.json, then compiles and runs this.
import createClient from 'openapi-fetch';
import type { paths } from './api';

export async function takePayment(baseUrl: string, key: string) {
  const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  const posId = 'POS-0001';

  const created = await api.POST('/v1/pos/{posId}/payments', {
    params: { path: { posId } },
    body: { orderNo: 'GENERATED-1', amount: 4502 },
  });
  if (created.error) throw new Error(created.error.detail);
  const { transactionNo, statusVersion, amount } = created.data;
  const path = { posId, transactionNo };

  const [paid] = await Promise.all([
    api.GET('/v1/pos/{posId}/payments/{transactionNo}', {
      params: { path, query: { after: statusVersion, wait: 30 } },
    }),
    api.POST('/sandbox/payments/{transactionNo}/events', {
      params: { path },
      body: { type: 'approved', approvalNo: '30018842', amount },
    }),
  ]);
  // @ts-expect-error There is no such status, so the generated types must refuse it.
  if (paid.data?.status === 'PAID') throw new Error('Unreachable');
  if (paid.data?.status !== 'APPROVED') throw new Error('It was not paid');

  const final = '/v1/pos/{posId}/payments/{transactionNo}/final';
  return (await api.POST(final, { params: { path } })).data;
}
