# yaml-language-server: $schema=./profile.schema.json
# An example of a framing, not a certified vendor protocol.
description: No length. STX, FS-separated fields, ETX and an LRC; ACK or NAK, three tries, EOT.
charset: utf-8

envelope:
  parts: [STX, body, ETX, checksum]
  checksum: { algorithm: xor, from: body, to: ETX }

conversation:
  acknowledge: true
  replyAcks: 1
  tries: 3
  farewell: EOT

header:
  request:
    - { name: type, width: 3, until: FS }
    - { name: version, constant: '1.28', until: FS }
    - { name: posId, width: 16, until: FS }
  reply:
    - { name: type, width: 3, until: FS }
    - { name: version, constant: '1.28', until: FS }
    - echo: posId
    - { name: responseCode, until: FS }

groups:
  payment:
    - { name: transactionNo, until: FS }
    - { name: status, until: FS }
    - { name: amount, until: FS }
    - { name: approvalNo, until: FS }
    - { name: expiresAt, until: FS }

messages:
  A00:
    operation: signOn
    replyType: A01
    request: [{ name: key, until: end }]
  A14:
    operation: echo
    replyType: A15
  T00:
    operation: create
    replyType: T01
    request:
      - { name: orderNo, until: FS }
      - { name: amount, until: FS }
      - { name: description, width: 60, until: end }
    reply: [{ group: payment }, { name: qr, until: end }]
  T02:
    operation: lookUp
    replyType: T03
    request: [{ name: transactionNo, until: end }]
    reply: [{ group: payment }]
  T04:
    operation: confirm
    replyType: T05
    request: [{ name: transactionNo, until: end }]
    reply: [{ group: payment }]
  T06:
    operation: cancel
    replyType: T07
    request:
      - { name: transactionNo, until: FS }
      - { name: orderNo, until: end }
    reply: [{ group: payment }]
  T08:
    operation: refund
    replyType: T09
    request:
      - { name: transactionNo, until: FS }
      - { name: refundNo, until: FS }
      - { name: amount, until: end }
    reply:
      - { name: refundNo, until: FS }
      - { name: state, until: end }

words:
  responseCode:
    '0000': '000000'
    '1000': '000001'
    '2001': '000100'
    '2002': '100001'
    '2003': '100002'
    '2004': '100004'
    '2005': '100005'
    '4010': '100010'
    '4042': '100023'
    '5030': '100099'
    '4000': '100003'
    otherwise: '100003'
