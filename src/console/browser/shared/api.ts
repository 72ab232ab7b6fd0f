const TIMEOUT_MS = 15_000;

export interface Call {
  method?: 'GET' | 'POST' | 'PATCH';
  path: string;
  key?: string;
  body?: object;
}

export interface Answer {
  status: number;
  statusText: string;
  text: string;
}

export class Refused extends Error {
  readonly status: number;

  constructor({ status, text }: Answer) {
    super(detailIn(text) ?? `The answer was HTTP ${status}.`);
    this.status = status;
  }
}

/** A proxy in front of the gateway answers with pages of its own, not with problem documents. */
function detailIn(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { detail?: string }).detail;
  } catch {
    return undefined;
  }
}

export const headersOf = ({ key, body }: Call): Record<string, string> => ({
  ...(key && { Authorization: `Bearer ${key}` }),
  ...(body && { 'Content-Type': 'application/json' }),
});

/** Resolves to any answer, a refusal included. */
export async function send(call: Call): Promise<Answer> {
  try {
    const response = await fetch(call.path, {
      method: call.method,
      headers: headersOf(call),
      body: JSON.stringify(call.body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { status, statusText } = response;
    return { status, statusText, text: await response.text() };
  } catch {
    throw new Error('The gateway is not answering.');
  }
}

export function textOf(answer: Answer): string {
  if (answer.status >= 300) throw new Refused(answer);
  return answer.text;
}

export const bodyOf = <Body>(answer: Answer) => JSON.parse(textOf(answer)) as Body;

export const ask = async <Body>(call: Call) => bodyOf<Body>(await send(call));
