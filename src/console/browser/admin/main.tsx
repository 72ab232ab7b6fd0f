import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Mode } from '../../../model/directory';
import { useAction, useFocus, useLoaded } from '../shared/hooks';
import { Bar, Field, Form, Problem } from '../shared/parts';
import { Attention } from './attention';
import { Directory } from './directory';
import { Overview, useReadings } from './overview';
import { PaymentPage } from './payment';
import { SearchBox, SearchResults } from './search';
import { admin, isSignedIn, signIn, signOut } from './session';

const SECTIONS = {
  '': 'Overview',
  attention: 'Attention',
  merchants: 'Merchants',
  terminals: 'Terminals',
  channels: 'Channels',
};

function Page() {
  const [signedIn, setSignedIn] = useState(isSignedIn);
  return signedIn ? <Console /> : <SignIn done={() => setSignedIn(true)} />;
}

function SignIn({ done }: { done: () => void }) {
  const { run, error } = useAction();
  return (
    <>
      <Bar name="Console" />
      <main>
        <Form
          class="card stack sign-in"
          submit={(valueOf) => run(() => signIn(valueOf('key')).then(done))}
        >
          <h1>Sign in</h1>
          <Field
            label="Admin key"
            name="key"
            type="password"
            hint="TILLGATE_ADMIN_KEY, or the one that the sandbox printed. Only this tab keeps it."
            required
            autofocus
          />
          <Problem error={error} />
          <button class="primary">Sign in</button>
        </Form>
      </main>
    </>
  );
}

/** The address after `#`, and a count of visits, so that asking for it again loads it again. */
function usePlace() {
  const [visit, setVisit] = useState(0);
  const revisit = () => setVisit((last) => last + 1);
  useEffect(() => addEventListener('hashchange', revisit), []);
  const [path = '', search] = location.hash.split('?');
  const [, section = '', id = ''] = path.split('/');
  const go = (hash: string) => (hash === location.hash ? revisit() : location.assign(hash));
  return { visit, section, id, query: new URLSearchParams(search), go };
}

function Console() {
  const { visit, section, id, query, go } = usePlace();
  const mode = useLoaded(() => admin<{ mode: Mode }>('/status')).value?.mode;
  // Kept here, so that the charts go on while another section is shown.
  const readings = useReadings();
  const search = useFocus<HTMLInputElement>();

  function content() {
    if (section === 'payments') return <PaymentPage transactionNo={id} />;
    if (section === 'search') return <SearchResults text={query.get('q') ?? ''} />;
    if (section === 'attention') return <Attention />;
    if (section === 'merchants' || section === 'terminals' || section === 'channels') {
      return <Directory kind={section} query={query} go={go} />;
    }
    return <Overview {...readings} />;
  }

  return (
    <>
      <Bar name={mode === 'sandbox' ? 'Console · sandbox' : 'Console'}>
        {Object.entries(SECTIONS).map(([name, title]) => (
          <a href={`#/${name}`} aria-current={name === section && 'page'}>
            {title}
          </a>
        ))}
        <a href="/docs">API</a>
        <button onClick={signOut}>Sign out</button>
      </Bar>
      <main>
        <SearchBox input={search} go={go} />
        <div class="stack" key={visit}>
          {content()}
        </div>
      </main>
    </>
  );
}

render(<Page />, document.getElementById('page')!);
