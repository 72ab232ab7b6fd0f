// A suite for each file, and a case for each of its connections.
import { markup } from './markup';
import type { Outcome } from './player';
import { byConnection, differs, remarksOf, type Result } from './result';
import { describeOutcome } from './text-report';

const MAX_DESCRIBED = 50;

function caseOf(file: string, number: number, outcomes: Outcome[]) {
  const differing = outcomes.filter(differs);
  const fields = new Set(differing.flatMap(({ differences }) => differences.map((d) => d.field)));
  const seconds = outcomes.reduce((sum, { replyMs }) => sum + replyMs / 1000, 0).toFixed(3);
  const message = `${differing.length} of ${outcomes.length} replies differ in ${[...fields].join(', ')}`;
  const details = differing.slice(0, MAX_DESCRIBED).map((outcome) => describeOutcome(outcome));
  const failure =
    differing.length > 0 &&
    markup`<failure type="difference" message="${message}">${details.join('\n\n')}</failure>`;
  return markup`
    <testcase classname="${file}" name="connection ${number}" time="${seconds}">${failure}</testcase>`;
}

function suiteOf(result: Result) {
  const { file, error } = result;
  const connections = byConnection(result.outcomes);
  const cases = connections.map(([number, outcomes]) => caseOf(file, number, outcomes));
  if (error) {
    cases.push(markup`
    <testcase classname="${file}" name="replay"><error message="${error.split('\n')[0]}">${error}</error></testcase>`);
  }
  const failures = connections.filter(([, outcomes]) => outcomes.some(differs)).length;
  return markup`
  <testsuite name="${file}" tests="${cases.length}" failures="${failures}" errors="${error ? 1 : 0}">${cases}
    <system-out>${remarksOf(result).join('\n')}</system-out>
  </testsuite>`;
}

export const junitReport = (results: Result[]) =>
  markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tillgate replay">${results.map(suiteOf)}
</testsuites>
`.text;
