# yaml-language-server: $schema=./profile.schema.json
description: Four ASCII digits that count the bytes after them, then fixed-width fields.
charset: cp949
time: { pattern: yyyyMMddHHmmss, zone: UTC }

envelope:
  parts: [length, body]
  length: { width: 4 }

header:
  request:
    - { name: type, width: 2 }
    - { name: seq, type: number, width: 6 }
    - { name: posId, width: 16 }
  reply:
    - echo: type
    - echo: seq
    - echo: posId
    - { name: responseCode, width: 4 }

groups:
  payment:
    - { name: transactionNo, width: 20 }
    - { name: status, width: 10 }
    - { name: stage, width: 12 }
    - { name: statusVersion, width: 4 }
    - { name: amount, width: 12 }
    - { name: approvalNo, width: 32 }
    - { name: createdAt, width: 14 }
    - { name: expiresAt, width: 14 }

messages:
  SO:
    operation: signOn
    request: [{ name: key, width: 64 }]
  EC:
    operation: echo
  PC:
    operation: create
    request:
      - { name: orderNo, width: 32 }
      - { name: amount, width: 12 }
      - { name: description, width: 40 }
    reply: [{ group: payment }, { name: qr, width: 512 }]
  PL:
    operation: lookUp
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  PO:
    operation: lookUpOrder
    request: [{ name: orderNo, width: 32 }]
    reply: [{ group: payment }]
  PW:
    operation: wait
    request:
      - { name: transactionNo, width: 20 }
      - { name: after, width: 4 }
      - { name: wait, width: 2 }
    reply: [{ group: payment }]
  OK:
    operation: confirm
    request: [{ name: transactionNo, width: 20 }]
    reply: [{ group: payment }]
  PX:
    operation: cancel
    request:
      - { name: transactionNo, width: 20 }
      - { name: orderNo, width: 32 }
    reply: [{ group: payment }]
  RF:
    operation: refund
    request:
      - { name: transactionNo, width: 20 }
      - { name: refundNo, width: 32 }
      - { name: amount, width: 12 }
    reply:
      - { name: refundNo, width: 32 }
      - { name: state, width: 10 }
