import { ask, type Call, Refused } from '../shared/api';

// The key lasts as long as the tab, and is sent only to the admin API.
const STORED_KEY = 'tillgate.adminKey';

export const isSignedIn = () => sessionStorage.getItem(STORED_KEY) !== null;

/** Asks under /admin/v1. */
export async function admin<Body>(path: string, method?: Call['method'], body?: object) {
  const key = sessionStorage.getItem(STORED_KEY) ?? '';
  try {
    return await ask<Body>({ method, path: `/admin/v1${path}`, key, body });
  } catch (error) {
    if (error instanceof Refused && error.status === 401) signOut();
    throw error;
  }
}

export async function signIn(key: string): Promise<void> {
  if (/[^ -~]/.test(key)) throw new Error('An admin key has only ASCII characters.');
  await ask({ path: '/admin/v1/status', key });
  sessionStorage.setItem(STORED_KEY, key);
}

/** Reloading drops all that the page was showing. */
export function signOut(): void {
  sessionStorage.removeItem(STORED_KEY);
  location.reload();
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
