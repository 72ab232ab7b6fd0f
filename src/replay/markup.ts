import { printable } from '../frames/bytes';

/** Markup that is safe as it stands. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | false | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === undefined) return '';
  // XML cannot hold control characters at all, even escaped.
  const text = String(content).split('\n').map(printable).join('\n');
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template for HTML or XML, in which whatever is not `Markup` stays text. */
export const markup = (parts: TemplateStringsArray, ...contents: Content[]) =>
  new Markup(parts.map((part, index) => part + render(contents[index])).join(''));
