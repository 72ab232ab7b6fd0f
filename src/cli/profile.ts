import { readFileSync } from 'node:fs';
import { Codec } from '../frames/codec';
import { describeLayout } from '../frames/describe';
import { exampleFile, exampleNames, loadProfile } from '../frames/load-profile';
import { jsonSchema } from '../frames/profile-schema';
import { StartFailure } from '../runtime/failure';

export function check(file: string): void {
  const codec = new Codec(loadProfile(file));
  const { messages } = codec.profile;
  for (const message of messages.values()) {
    console.log(`${describeLayout(codec, message, 'request')}\n`);
    console.log(`${describeLayout(codec, message, 'reply')}\n`);
  }
  console.log(`${file} has no mistakes. Its request types: ${[...messages.keys()].join(', ')}.`);
}

export function example(name: string | undefined): void {
  if (name === undefined) {
    for (const one of exampleNames()) console.log(one.padEnd(15) + loadProfile(one).description);
    return;
  }
  const file = exampleFile(name);
  if (!file) throw new StartFailure(`The examples are ${exampleNames().join(', ')}.`);
  process.stdout.write(readFileSync(file));
}

export function schema(): void {
  console.log(JSON.stringify(jsonSchema(), null, 2));
}
