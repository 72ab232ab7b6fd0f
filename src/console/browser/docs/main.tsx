import { render } from 'preact';
import { useEffect } from 'preact/hooks';
import { ask } from '../shared/api';
import { useLoaded } from '../shared/hooks';
import { Bar } from '../shared/parts';

declare const SwaggerUIBundle: (options: object) => void;

function Page() {
  const { value: spec, error } = useLoaded(() => ask<{ paths: object }>({ path: '/openapi.json' }));
  const isSandbox = Object.keys(spec?.paths ?? {}).some((path) => path.startsWith('/sandbox/'));

  useEffect(() => {
    // Left to itself, Swagger UI sends the address of the document to an online validator.
    if (spec) SwaggerUIBundle({ spec, dom_id: '#api', validatorUrl: null, tryItOutEnabled: true });
  }, [spec]);

  return (
    <>
      <Bar name="API">
        {isSandbox && <a href="/sandbox">Playground</a>}
        <a href="/openapi.json">openapi.json</a>
      </Bar>
      {error && <p role="alert">{error}</p>}
      <main id="api" />
    </>
  );
}

render(<Page />, document.getElementById('page')!);
