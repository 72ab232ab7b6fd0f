// What the sandbox page and its routes say to each other.

export interface PlaygroundTill {
  posId: string;
  key: string;
  merchantName: string;
  currency: string;
  tcp: { port: number; hasTls: boolean };
}

export interface ShownFrame {
  /** The whole frame, with its length. */
  text: string;
  fields: { name: string; bytes: number; text: string }[];
}

export interface FrameExchange {
  /** The frame that went before the request, on the same connection. */
  signOn: string;
  request: ShownFrame;
  reply: ShownFrame;
}
