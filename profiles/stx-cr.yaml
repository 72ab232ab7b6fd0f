# yaml-language-server: $schema=./profile.schema.json
# An example of a framing, not a certified vendor protocol.
description: A length that counts STX to CR, fixed and FS-separated fields, one request a connection.
charset: cp949
time: { pattern: yyMMdd, zone: Asia/Seoul }

envelope:
  parts: [length, STX, body, ETX, CR]
  length: { width: 4, from: STX, to: CR }

conversation:
  requests: one

header:
  request:
    - { name: type, width: 4 }
    - { name: posId, width: 16 }
    - { name: seq, type: number, width: 6 }
  reply:
    - { name: type, width: 4 }
    - echo: posId
    - echo: seq
    - { name: responseCode, width: 4 }

groups:
  payment:
    - { name: transactionNo, width: 20 }
    - { name: status, width: 1 }
    - { name: amount, width: 12, blank: '0' }
    - { name: createdAt }
    - { name: approvalNo, until: FS }

messages:
  '0200':
    operation: create
    replyType: '0210'
    request:
      - { name: amount, width: 12 }
      - { name: orderNo, width: 32, until: FS }
      - { name: description, width: 40, until: FS }
    reply: [{ group: payment }, { name: qr, until: FS }]
  '0300':
    operation: lookUp
    replyType: '0310'
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  '0220':
    operation: confirm
    replyType: '0230'
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  '0420':
    operation: cancel
    replyType: '0430'
    request:
      - { name: transactionNo, width: 20 }
      - { name: orderNo, width: 32, until: FS }
    reply: [{ group: payment }]
  '0800':
    operation: echo
    replyType: '0810'

words:
  status:
    { PENDING: W, APPROVED: O, DECLINED: X, EXPIRED: T, CANCELED: C, REVERSED: V, REFUNDED: R }
