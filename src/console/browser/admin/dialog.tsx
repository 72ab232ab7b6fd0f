import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { useAction } from '../shared/hooks';
import { Form, Problem } from '../shared/parts';

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing, unlike removing, gives the focus back to where it was.
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} class="card" aria-labelledby={id} onCancel={onClose}>
      <div class="stack">
        <h1 id={id}>{title}</h1>
        {children}
      </div>
    </dialog>
  );
}

/** A refusal is shown in the dialog, which keeps what was typed. */
export function FormDialog(
  props: Props & { action: string; submit: (valueOf: (name: string) => string) => Promise<void> },
) {
  const { run, error } = useAction();
  return (
    <Dialog {...props}>
      <Form submit={(valueOf) => run(() => props.submit(valueOf))}>
        {props.children}
        <Problem error={error} />
        <div class="row">
          <button class="primary">{props.action}</button>
          <button type="button" onClick={props.onClose}>
            Cancel
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
