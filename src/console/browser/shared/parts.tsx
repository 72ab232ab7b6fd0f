import type { ComponentChildren, InputHTMLAttributes } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { Status } from '../../../model/states';

export type Tone = 'good' | 'wait' | 'bad' | '';

export const STATUS_TONES: Record<Status, Tone> = {
  PENDING: 'wait',
  APPROVED: 'good',
  DECLINED: 'bad',
  EXPIRED: 'bad',
  CANCELED: '',
  REVERSED: '',
  REFUNDED: '',
};

export function Bar({ name, children }: { name: string; children?: ComponentChildren }) {
  return (
    <header class="bar">
      <div class="brand">
        <img src="/assets/logo.svg" alt="" width="28" height="28" />
        Tillgate <span>{name}</span>
      </div>
      {children && <nav>{children}</nav>}
    </header>
  );
}

export function StatusBadge({ status }: { status: Status }) {
  return <span class={`badge ${STATUS_TONES[status]}`}>{status}</span>;
}

export function Problem({ error, retry }: { error?: string; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="notice bad row spread" role="alert">
      {error}
      {retry && (
        <button type="button" class="small" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

type FieldProps = { label: string; hint?: string } & InputHTMLAttributes<HTMLInputElement>;

export function Field({ label, hint, ...input }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input id={id} autocomplete="off" aria-describedby={hint && `${id}-hint`} {...input} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Form(props: {
  class?: string;
  submit: (valueOf: (name: string) => string) => void;
  children: ComponentChildren;
}) {
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const data = new FormData(event.target as HTMLFormElement);
    props.submit((name) => ((data.get(name) as string | null) ?? '').trim());
  }
  return (
    <form class={props.class ?? 'stack'} onSubmit={onSubmit}>
      {props.children}
    </form>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);

  // `navigator.clipboard` is missing over plain HTTP, which is usual on a private network.
  function copy(): void {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', fill);
    setCopied(document.execCommand('copy'));
    document.removeEventListener('copy', fill);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <button type="button" class="small" aria-live="polite" onClick={copy}>
      {copied ? 'Copied' : label}
    </button>
  );
}
