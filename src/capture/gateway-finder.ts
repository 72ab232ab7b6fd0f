// Tells the gateway's connections from other traffic, and which of their sides is the terminal.
import type { Codec } from '../frames/codec';
import type { Direction } from '../frames/profile';
import { readProxyHeader } from '../frames/proxy-header';
import { CHOICES } from '../frames/vocabulary';
import { describeEndpoint, type Flow, type FlowSink, type Gap, otherSide } from './flows';
import type { Piece, Side } from './flows';
import { FrameFinder } from './frame-finder';

/** A connection that shows no frame in this much is someone else's. */
const MAX_TRIAL_BYTES = 16 * 1024;
/** For all connections on trial, counting what each piece and connection costs beside its bytes. */
const MAX_KEPT_BYTES = 16 * 1024 * 1024;
const PIECE_COST = 100;
const FLOW_COST = 2000;
const MAX_GATEWAYS = 1000;
/** A handshake or data record. */
// eslint-disable-next-line no-control-regex
const TLS_RECORD = /^[\x16\x17]\x03[\x00-\x04]/;

type Adopt = (flow: Flow, terminal: Side) => FlowSink;

export class GatewayFinder {
  /** Each as address:port. */
  readonly gateways = new Set<string>();
  /** What to tell a user whose capture gave no frames. */
  readonly clues = { flows: 0, tls: false, gap: undefined as Gap | undefined };
  private readonly trials = new Set<Trial>();
  private keptBytes = 0;

  constructor(
    readonly codec: Codec,
    private readonly port: number | undefined,
    private readonly adopt: Adopt,
  ) {}

  open(flow: Flow): FlowSink {
    this.clues.flows += 1;
    if (flow.recorded) return this.adopt(flow, 0);
    const known = this.knownTerminalOf(flow);
    if (known !== undefined) return this.adopt(flow, known);

    const isByPort = this.port !== undefined && flow.ends !== undefined;
    const terminals = terminalsOf(flow).filter(
      (side) => !isByPort || flow.ends![otherSide(side)].port === this.port,
    );
    const trial = new Trial(this, flow, terminals, isByPort && terminals.length === 1);
    if (terminals.length === 0) trial.ignored = true;
    else this.trials.add(trial);
    return trial;
  }

  /** With nothing better, connections that hold whole frames count, whatever is in them. */
  end(): void {
    if (this.gateways.size > 0) return;
    for (const trial of this.trials) if (trial.isFramed) this.accept(trial, trial.flow.opener!);
  }

  accept(trial: Trial, terminal: Side): void {
    this.release(trial);
    trial.handOver(this.adopt(trial.flow, terminal));
    const gateway = trial.flow.ends?.[otherSide(terminal)];
    if (!gateway || this.gateways.size >= MAX_GATEWAYS) return;
    if (this.gateways.has(describeEndpoint(gateway))) return;
    this.gateways.add(describeEndpoint(gateway));
    // Earlier connections to the same place may have held nothing but faulty frames.
    for (const other of this.trials) {
      const side = this.knownTerminalOf(other.flow);
      if (side !== undefined) this.accept(other, side);
    }
  }

  reject(trial: Trial): void {
    this.release(trial);
    trial.handOver(undefined);
  }

  charge(trial: Trial, bytes: number): void {
    trial.keptBytes += bytes;
    this.keptBytes += bytes;
    if (this.keptBytes <= MAX_KEPT_BYTES) return;
    for (const oldest of this.trials) {
      if (this.keptBytes <= MAX_KEPT_BYTES / 2) return;
      this.reject(oldest);
    }
  }

  private release(trial: Trial): void {
    if (this.trials.delete(trial)) this.keptBytes -= trial.keptBytes;
  }

  private knownTerminalOf(flow: Flow): Side | undefined {
    const { ends } = flow;
    const isGateway = (side: Side) => this.gateways.has(describeEndpoint(ends![side]));
    return ends && terminalsOf(flow).find((side) => isGateway(otherSide(side)));
  }
}

const terminalsOf = ({ opener }: Flow): Side[] => (opener === undefined ? [0, 1] : [opener]);

interface Probe {
  side: Side;
  finder: FrameFinder;
  frames: number;
}

/** A connection that is kept until a frame in it, or in another to the same place, tells whose it is. */
class Trial implements FlowSink {
  ignored = false;
  keptBytes = 0;
  private kept: ((sink: FlowSink) => void)[] = [];
  private probes: Probe[] = [];
  private sink: FlowSink | undefined;
  private terminal: Side | undefined;
  private bytes = 0;
  private isForeign = false;

  constructor(
    private readonly finder: GatewayFinder,
    readonly flow: Flow,
    terminals: Side[],
    isCertain: boolean,
  ) {
    if (isCertain) {
      this.terminal = terminals[0];
      return;
    }
    // Replies first: one may pass for a request whose last field runs to the end.
    this.probes = [
      ...terminals.map((side) => this.probe(side, otherSide(side))),
      ...terminals.map((side) => this.probe(side, side)),
    ];
  }

  get isFramed(): boolean {
    const { flow, probes } = this;
    const holdsFrames = ({ frames, finder }: Probe) => frames > 0 && !finder.isLost;
    return flow.opener !== undefined && probes.length > 0 && probes.every(holdsFrames);
  }

  data(piece: Piece): void {
    if (this.sink) return this.sink.data(piece);
    if (this.ignored) return;
    if (this.kept.length < 2 && isTls(piece.bytes)) {
      this.finder.clues.tls = true;
      return this.finder.reject(this);
    }
    this.bytes += piece.bytes.length;
    for (const { side, finder } of this.probes) if (side === piece.side) finder.push(piece.bytes);
    this.keep((sink) => sink.data(piece), piece.bytes.length);
  }

  gap(gap: Gap): void {
    if (this.sink) return this.sink.gap(gap);
    if (this.ignored) return;
    this.finder.clues.gap ??= gap;
    for (const { side, finder } of this.probes) if (side === gap.side) finder.hole();
    this.keep((sink) => sink.gap(gap), 0);
  }

  end(closed: boolean): void {
    if (this.sink) this.sink.end(closed);
    else if (!this.ignored) this.kept.push((sink) => sink.end(closed));
  }

  handOver(sink: FlowSink | undefined): void {
    this.sink = sink;
    this.ignored = !sink;
    if (sink) for (const deliver of this.kept) deliver(sink);
    this.kept = [];
    this.probes = [];
  }

  private keep(deliver: (sink: FlowSink) => void, bytes: number): void {
    const cost = bytes + PIECE_COST + (this.kept.length === 0 ? FLOW_COST : 0);
    this.kept.push(deliver);
    if (this.terminal !== undefined) this.finder.accept(this, this.terminal);
    else if (this.bytes > MAX_TRIAL_BYTES) this.finder.reject(this);
    else this.finder.charge(this, cost);
  }

  /** Reads `side` as it would be read if the terminal were `terminal`. */
  private probe(terminal: Side, side: Side): Probe {
    const { codec } = this.finder;
    const direction = side === terminal ? 'request' : 'reply';
    const finder = new FrameFinder(codec, direction, this.flow.opener !== undefined, {
      found: ({ kind, bytes }) => {
        if (kind !== 'frame') return;
        probe.frames += 1;
        if (!this.isForeign && isClearly(codec, direction, bytes)) this.terminal ??= terminal;
      },
      // Seen from its start, a connection of ours begins with a frame.
      skipped: () => void (this.isForeign ||= this.flow.opener !== undefined),
    });
    const probe = { side, finder, frames: 0 };
    return probe;
  }
}

/** With separated fields, a request may also be read as a reply, but hardly with one of our codes. */
function isClearly(codec: Codec, direction: Direction, frame: string): boolean {
  if (direction === 'request') return !codec.decodeRequest(frame).problem;
  const code = codec.recogniseReply(frame)?.values.responseCode;
  return CHOICES.get('responseCode')!.includes(String(code));
}

function isTls(bytes: string): boolean {
  const header = readProxyHeader(bytes);
  return TLS_RECORD.test(typeof header === 'string' ? bytes : bytes.slice(header.length));
}
