const TOKENS = /yyyy|yy|MM|dd|HH|mm|ss/g;
/** Where each token's digits stand in an ISO 8601 time. */
const PLACES: Record<string, number> = { yyyy: 0, yy: 2, MM: 5, dd: 8, HH: 11, mm: 14, ss: 17 };
const MINUTE_DIGITS = [2, 3, 5, 6, 8, 9, 11, 12, 14, 15];
const MAX_MINUTES_KEPT = 4096;

export function isTimeZone(zone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: zone }));
  } catch {
    return false;
  }
}

/** Times as a terminal writes them. */
export class TimeFormat {
  /** For each recent minute, the text before and after its seconds. */
  private readonly minutes = new Map<number, string[]>();
  private offsets: Intl.DateTimeFormat | undefined;

  constructor(
    private readonly pattern: string,
    private readonly zone: string,
  ) {}

  /** `iso` is in UTC. */
  write(iso: string): string {
    let minute = 0;
    for (const place of MINUTE_DIGITS) minute = minute * 10 + iso.charCodeAt(place) - 0x30;
    const around = this.minutes.get(minute) ?? this.learn(minute, iso);
    return around.length === 1 ? around[0]! : around[0]! + iso.slice(17, 19) + around[1]!;
  }

  /** The instant in ISO 8601, if `text` is a real time. What the pattern lacks is 2000-01-01. */
  read(text: string): string | undefined {
    const local = [...'2000-01-01T00:00:00.000Z'];
    for (const { 0: token, index } of this.pattern.matchAll(TOKENS)) {
      local.splice(PLACES[token]!, token.length, ...text.slice(index, index + token.length));
    }
    const localMs = Date.parse(local.join(''));
    if (Number.isNaN(localMs)) return undefined;
    const iso = new Date(localMs - this.offsetMs(localMs - this.offsetMs(localMs))).toISOString();
    return this.write(iso) === text ? iso : undefined;
  }

  private learn(minute: number, iso: string): string[] {
    const ms = Date.parse(iso);
    const local = new Date(ms + this.offsetMs(ms)).toISOString();
    const digitsOf = (token: string) => local.slice(PLACES[token], PLACES[token]! + token.length);
    const around = this.pattern.split('ss').map((part) => part.replace(TOKENS, digitsOf));
    if (this.minutes.size >= MAX_MINUTES_KEPT) this.minutes.clear();
    this.minutes.set(minute, around);
    return around;
  }

  private offsetMs(ms: number): number {
    if (this.zone === 'UTC') return 0;
    this.offsets ??= new Intl.DateTimeFormat('en', {
      timeZone: this.zone,
      timeZoneName: 'longOffset',
    });
    const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(this.offsets.format(ms)) ?? [];
    return sign ? Number(`${sign}60000`) * (Number(hours) * 60 + Number(minutes)) : 0;
  }
}

let present = { second: 0, iso: '' };

/** To the second, which is all that a pattern can show. */
export function presentTime(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== present.second) present = { second, iso: new Date(second * 1000).toISOString() };
  return present.iso;
}
