import { Markup } from './markup';

export const STYLE = new Markup(`
:root { color-scheme: light dark; --text: #1c2330; --faint: #5d6779; --page: #f6f7f9; --card: #fff;
  --line: #dde1e8; --good: #136c3a; --bad: #b3261e; --tint: #fdf1f0; --mark: #ffd54d; }
@media (prefers-color-scheme: dark) {
  :root { --text: #e4e8ef; --faint: #9aa4b5; --page: #12161d; --card: #1b212b; --line: #303947;
    --good: #6fd69a; --bad: #ff8a80; --tint: #2e1f21; }
}
body { max-width: 76rem; margin: 0 auto; padding: 1.5rem 1rem; background: var(--page);
  color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 2rem 0 0; font-size: 1.1rem; }
p { margin: 0.25rem 0 0.75rem; white-space: pre-line; }
summary { cursor: pointer; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.faint, dt, th { color: var(--faint); font-weight: normal; }
.connection { margin: 0.5rem 0; border: 1px solid var(--line); border-radius: 6px; background: var(--card); }
.connection > summary { padding: 0.5rem 0.75rem; }
.exchange { padding: 0.4rem 0.75rem; border-top: 1px solid var(--line); border-left: 3px solid transparent; }
.exchange.differs { border-left-color: var(--bad); background: var(--tint); }
.exchange > summary, dl { display: grid; grid-template-columns: 6.5rem 1fr; gap: 0.1rem 0.75rem; }
.exchange > summary, dl, td { font: 13px/1.5 ui-monospace, monospace; }
dl { margin: 0.6rem 0 0.2rem; row-gap: 0.4rem; }
dd { margin: 0; word-break: break-all; }
dd > span:nth-child(even) { background: #8882; }
mark { background: var(--mark); color: #000; font-weight: bold; }
table { margin: 0.6rem 0 0 7.25rem; border-collapse: collapse; }
th, td { padding: 0.1rem 1.5rem 0.1rem 0; text-align: left; }
@media (max-width: 40rem) {
  .exchange > summary, dl { grid-template-columns: 1fr; }
  table { margin-left: 0; }
}
`);
