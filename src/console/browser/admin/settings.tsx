// Between an entry, the fields of a form, and a request's body.
import { Field } from '../shared/parts';
import type { Setting } from './entries';

/** As a form would submit it. */
function textOf(entry: object, { name, type }: Setting): string {
  const value = name
    .split('.')
    .reduce<unknown>((parent, key) => (parent as Record<string, unknown>)?.[key], entry);
  if (type === 'flag') return value ? 'on' : '';
  return Array.isArray(value) ? value.join(', ') : ((value as string | null) ?? '').trim();
}

function valueFrom(text: string, { type }: Setting): unknown {
  if (type === 'flag') return text === 'on';
  if (type === 'list') return text.split(/[\s,]+/).filter(Boolean);
  return type === 'nullable' ? text || null : text;
}

/** With `original`, only what was changed, so that someone else's edit of another field stands. */
export function bodyFrom(
  settings: Setting[],
  valueOf: (name: string) => string,
  original?: object,
) {
  const body: Record<string, unknown> = {};
  for (const setting of settings) {
    const text = valueOf(setting.name);
    if (original ? text === textOf(original, setting) : !text && !setting.type) continue;
    const value = valueFrom(text, setting);
    const [field, part] = setting.name.split('.') as [string, string?];
    body[field] = part ? { ...(body[field] as object), [part]: value } : value;
  }
  return body;
}

export function SettingFields({ settings, entry }: { settings: Setting[]; entry: object }) {
  return (
    <div class="settings">
      {settings.map((setting) => {
        const { name, label, hint, required } = setting;
        const text = textOf(entry, setting);
        return setting.type === 'flag' ? (
          <label class="flag">
            <input type="checkbox" name={name} defaultChecked={text === 'on'} /> {label}
          </label>
        ) : (
          <Field {...{ name, label, hint, required }} defaultValue={text} />
        );
      })}
    </div>
  );
}
