import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useLoaded } from '../shared/hooks';
import { Problem } from '../shared/parts';
import { admin, withQuery } from './session';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** By heading. The one named '' holds a row's buttons. */
export type Columns<Item> = Record<string, (item: Item) => ComponentChildren>;

export function Table<Item>({ columns, items }: { columns: Columns<Item>; items: Item[] }) {
  return (
    <div class="card list">
      <table>
        <thead>
          <tr>{Object.keys(columns).map((heading) => (heading ? <th>{heading}</th> : <td />))}</tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr>
              {Object.entries(columns).map(([heading, cell]) => (
                <td data-heading={heading}>
                  <div>{cell(item)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** One page at a time of a list of the admin API. */
export function usePages<Item>(path: string, query: Record<string, string | null> = {}) {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const loaded = useLoaded(async () => ({
    ...(await admin<Page<Item>>(withQuery(path, { ...query, cursor }))),
    cursor,
  }));

  function turnTo(wanted: string[]): void {
    setCursors(wanted);
    loaded.reload();
  }
  const next = loaded.value?.cursor === cursor && loaded.value?.nextCursor;
  return {
    ...loaded,
    forward: next ? () => turnTo([...cursors, next]) : undefined,
    back: cursor ? () => turnTo(cursors.slice(0, -1)) : undefined,
    isPaged: Boolean(cursor ?? loaded.value?.nextCursor),
  };
}

export function List<Item>(props: {
  pages: ReturnType<typeof usePages<Item>>;
  columns: Columns<Item>;
  empty: string;
}) {
  const { value, error, reload, forward, back, isPaged } = props.pages;
  return (
    <>
      <Problem error={error} retry={reload} />
      {!value && !error && <p class="empty">Loading…</p>}
      {value?.items.length === 0 && <p class="card empty">{props.empty}</p>}
      {!!value?.items.length && <Table columns={props.columns} items={value.items} />}
      {isPaged && (
        <div class="row">
          <button aria-disabled={!back} onClick={back}>
            Previous
          </button>
          <button aria-disabled={!forward} onClick={forward}>
            Next
          </button>
        </div>
      )}
    </>
  );
}
