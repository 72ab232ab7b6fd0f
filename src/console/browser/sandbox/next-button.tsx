import { useFocus } from '../shared/hooks';

/** The usual next step. It takes the focus, so Enter alone walks through a sale. */
export function NextButton(props: { onClick?: () => void; children: string }) {
  return <button class="primary" ref={useFocus<HTMLButtonElement>()} {...props} />;
}
