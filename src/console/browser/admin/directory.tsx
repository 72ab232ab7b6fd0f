// Merchants, terminals and channels.
import { useState } from 'preact/hooks';
import type { Entries, EntryKind } from '../../../model/directory';
import { CopyButton, Form } from '../shared/parts';
import { Dialog, FormDialog } from './dialog';
import { KINDS, type Setting } from './entries';
import { type Columns, List, usePages } from './list';
import { admin, withQuery } from './session';
import { bodyFrom, SettingFields } from './settings';

const DISABLED: Setting = { name: 'disabled', label: 'Disabled', type: 'flag' };
const OVERLAPS = { 'in a day': 86_400, 'in a week': 7 * 86_400, 'in an hour': 3600, now: 0 };

type Task<Entry> =
  | { name: 'create' }
  | { name: 'edit' | 'rotate'; entry: Entry }
  | { name: 'show'; id: string; secret: string };

interface Props<Kind> {
  kind: Kind;
  query: URLSearchParams;
  go: (hash: string) => void;
}

export function Directory<Kind extends EntryKind>({ kind, query, go }: Props<Kind>) {
  type Entry = Entries[Kind];
  const { noun, secret, idOf, columns: own } = KINDS[kind];
  const filter = { search: query.get('search'), merchantId: query.get('merchantId') };
  const pages = usePages<Entry>(`/${kind}`, filter);
  const [task, setTask] = useState<Task<Entry>>();

  const columns: Columns<Entry> = {
    Id: (entry) => <b class="number">{idOf(entry)}</b>,
    ...own,
    State: ({ disabled }) => (
      <span class={`badge ${disabled ? 'bad' : 'good'}`}>{disabled ? 'Disabled' : 'Enabled'}</span>
    ),
    '': (entry) => (
      <>
        <button class="small" onClick={() => setTask({ name: 'edit', entry })}>
          Edit
        </button>{' '}
        <button class="small" onClick={() => setTask({ name: 'rotate', entry })}>
          Rotate {secret}
        </button>
      </>
    ),
  };

  function moveOn(next?: Task<Entry>): void {
    setTask(next);
    pages.reload();
  }

  return (
    <>
      <header class="row spread">
        <h1 class="section">
          {kind}
          {filter.merchantId && ` of ${filter.merchantId}`}
        </h1>
        <div class="row">
          <Form
            submit={(valueOf) => go(withQuery(`#/${kind}`, { ...filter, search: valueOf('text') }))}
          >
            <input
              name="text"
              type="search"
              aria-label={`Filter ${kind}`}
              placeholder="Filter by id or name"
              defaultValue={filter.search ?? ''}
            />
          </Form>
          <button onClick={() => setTask({ name: 'create' })}>New {noun}</button>
        </div>
      </header>
      <List
        pages={pages}
        columns={columns}
        empty={filter.search ? `No ${noun} matches “${filter.search}”.` : `No ${kind} yet.`}
      />
      {task && (
        <TaskDialog key={task.name} {...{ kind, task, moveOn }} merchantId={filter.merchantId} />
      )}
    </>
  );
}

function TaskDialog<Kind extends EntryKind>(props: {
  kind: Kind;
  task: Task<Entries[Kind]>;
  merchantId: string | null;
  moveOn: (next?: Task<Entries[Kind]>) => void;
}) {
  const { kind, task, moveOn } = props;
  const { noun, secret, idOf, settings } = KINDS[kind];
  const onClose = () => moveOn();

  async function postAndShow(path: string, body: object): Promise<void> {
    const made = await admin<Entries[Kind] & Record<typeof secret, string>>(path, 'POST', body);
    moveOn({ name: 'show', id: idOf(made), secret: made[secret] });
  }

  if (task.name === 'show') {
    return (
      <Dialog title={`The ${secret} of ${task.id}`} onClose={onClose}>
        <p class="notice wait">Copy it now. It will not be shown again.</p>
        <code class="secret">{task.secret}</code>
        <div class="row spread">
          <CopyButton label={`Copy the ${secret}`} text={task.secret} />
          <button onClick={onClose}>Done</button>
        </div>
      </Dialog>
    );
  }

  if (task.name === 'create') {
    const submit = (valueOf: (name: string) => string) => {
      const body = bodyFrom(settings, valueOf);
      if (kind !== 'terminals') return postAndShow(`/${kind}`, body);
      const path = `/merchants/${encodeURIComponent(valueOf('merchantId'))}/terminals`;
      return postAndShow(path, { ...body, merchantId: undefined });
    };
    return (
      <FormDialog title={`New ${noun}`} action="Create" {...{ submit, onClose }}>
        <SettingFields settings={settings} entry={{ merchantId: props.merchantId }} />
      </FormDialog>
    );
  }

  const id = idOf(task.entry);
  if (task.name === 'edit') {
    const editable = [...settings.filter(({ fixed }) => !fixed), DISABLED];
    const submit = (valueOf: (name: string) => string) =>
      admin(`/${kind}/${id}`, 'PATCH', bodyFrom(editable, valueOf, task.entry)).then(onClose);
    return (
      <FormDialog title={`Edit ${id}`} action="Save" {...{ submit, onClose }}>
        <SettingFields settings={editable} entry={task.entry} />
      </FormDialog>
    );
  }

  const submit = (valueOf: (name: string) => string) =>
    postAndShow(`/${kind}/${id}/rotate`, { overlapSeconds: Number(valueOf('overlap')) });
  return (
    <FormDialog title={`Rotate the ${secret} of ${id}`} action="Rotate" {...{ submit, onClose }}>
      <div class="field">
        <label for="overlap">The old {secret} stops working</label>
        <select id="overlap" name="overlap">
          {Object.entries(OVERLAPS).map(([when, seconds]) => (
            <option value={seconds}>{when}</option>
          ))}
        </select>
      </div>
    </FormDialog>
  );
}
