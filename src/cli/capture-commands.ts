// The options of the capture tools. Like main.ts, this loads a command's code only when it runs.
import { type Command, InvalidArgumentError } from 'commander';
import { address, port, url } from './address';
import type { InspectOptions } from './inspect';
import type { RecordOptions } from './record';
import type { ReplayOptions } from './replay';

function positive(text: string): number {
  const number = Number(text.replace(/x$/, ''));
  if (number > 0 && number < 1_000_000) return number;
  throw new InvalidArgumentError('Give a number above 0.');
}

const list = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(',').map((item) => item.trim()),
];

const PROFILE = '--profile <name>';
const PROFILE_HELP = "an example's name or a file (default: a recording's own, or standard)";
const PORT_HELP = "the gateway's port in the capture (default: found by the frames)";

export function addCaptureCommands(program: Command): void {
  program
    .command('inspect')
    .description("show a capture's frames as a timeline")
    .argument('<file>', 'pcap, pcapng, a Follow TCP Stream export or a recording; - for stdin')
    .option(PROFILE, PROFILE_HELP)
    .option('--port <number>', PORT_HELP, port)
    .option('--terminal <ids>', 'only these terminals, separated by commas', list)
    .option('--payment <numbers>', 'only these transaction or order numbers', list)
    .option('--type <types>', 'only these types (PL) or operations (lookUp)', list)
    .option('--json', 'a line of JSON for each frame')
    .action(async (file: string, options: InspectOptions) =>
      (await import('./inspect.js')).inspect(file, options),
    );

  program
    .command('record')
    .description('stand between terminals and a gateway, and write down what they say')
    .argument('<file>', 'the recording to write')
    .option('--listen <address>', 'where terminals connect (default: 127.0.0.1:7701)', address)
    .option('--target <address>', 'the gateway (default: 127.0.0.1:7700)', address)
    .option(PROFILE, "an example's name or a file", 'standard')
    .option('--tls', 'speak TLS to the gateway')
    .option('--ca <file>', "trust this authority for the gateway's certificate; implies --tls")
    .option('--listen-cert <file>', 'take TLS from terminals, with this certificate')
    .option('--listen-key <file>', "that certificate's private key")
    .option('--force', 'overwrite the file if it exists')
    .action(async (file: string, options: RecordOptions) =>
      (await import('./record.js')).record(file, options),
    );

  program
    .command('replay')
    .description("send a capture's requests again, and compare the answers field by field")
    .argument('<path>', 'a capture, a folder of them, or - for stdin')
    .option(PROFILE, PROFILE_HELP)
    .option('--port <number>', PORT_HELP, port)
    .option('--target <address>', "a gateway's TCP port (default: a throw-away sandbox)", address)
    .option('--admin <url>', "a sandbox target's admin port; needs TILLGATE_ADMIN_KEY", url)
    .option('--keys <file>', 'for other targets: a CSV with the columns posId and key')
    .option('--allow-writes', 'for other targets: send more than lookups')
    .option('--tls', 'speak TLS to the target')
    .option('--ca <file>', "trust this authority for the target's certificate; implies --tls")
    .option('--speed <factor>', '1 keeps the recorded timing, 10 is ten times as fast', positive)
    .option('--segments', 'keep the recorded segment boundaries')
    .option('--ignore <fields>', 'fields not to compare, separated by commas', list)
    .option('--timeout <seconds>', 'how long to wait for a reply', positive, 10)
    .option('--json', 'print the report as JSON')
    .option('--junit <file>', 'also write JUnit XML')
    .option('--html <file>', 'also write a page with each conversation')
    .action(async (path: string, options: ReplayOptions) =>
      (await import('./replay.js')).replay(path, options),
    );
}
