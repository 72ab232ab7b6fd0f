# yaml-language-server: $schema=./profile.schema.json
# An example of a framing, not a certified vendor protocol.
description: A 32-byte header before a binary length, a BCC, and ACK or NAK for each frame.
charset: cp949
time: { pattern: yyyyMMddHHmmss, zone: Asia/Seoul }

envelope:
  parts: [STX, header, length, body, ETX, checksum]
  length: { width: 2, encoding: little-endian }
  checksum: { algorithm: xor, from: STX, to: ETX }

conversation:
  acknowledge: true
  replyAcks: 1

header:
  request:
    - { name: posId, width: 16, pad: NUL }
    - { name: sentAt, type: time }
    - { name: type, width: 1 }
    - { filler: 1, pad: NUL }
  reply:
    - echo: posId
    - echo: sentAt
    - { name: type, width: 1 }
    - { filler: 1, pad: NUL }

groups:
  result:
    - { name: responseCode, width: 4 }
  payment:
    - { name: responseCode, width: 4 }
    - { name: transactionNo, width: 20 }
    - { name: status, width: 1 }
    - { name: stage, width: 1 }
    - { name: amount, width: 12 }
    - { name: approvalNo, width: 32, pad: NUL }
    - { name: expiresAt }

messages:
  A:
    operation: echo
    replyType: a
    reply: [{ group: result }]
  S:
    operation: signOn
    replyType: s
    request: [{ name: key, width: 64, pad: NUL }]
    reply: [{ group: result }]
  B:
    operation: create
    replyType: b
    request:
      - { name: orderNo, width: 32, pad: NUL }
      - { name: amount, width: 12 }
      - { name: description, width: 40, pad: NUL }
    reply: [{ group: payment }, { name: qr, width: 200, pad: NUL }]
  L:
    operation: lookUp
    replyType: l
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  F:
    operation: confirm
    replyType: f
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  C:
    operation: cancel
    replyType: c
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]

words:
  status:
    {
      PENDING: '0',
      APPROVED: '1',
      DECLINED: '2',
      EXPIRED: '3',
      CANCELED: '4',
      REVERSED: '5',
      REFUNDED: '6',
    }
  stage: { ISSUED: I, SCANNED: S, AUTHORIZING: U, APPROVED: A, CONFIRMED: F, CLOSED: C }
