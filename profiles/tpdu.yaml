# yaml-language-server: $schema=./profile.schema.json
# An example of a framing, not a certified vendor protocol.
description: A two-byte binary length, a TPDU whose addresses the reply swaps, and some BCD fields.
charset: cp949
time: { pattern: yyMMddHHmmss, zone: UTC }

envelope:
  parts: [length, body]
  # For a BCD length, say "encoding: bcd". For one that counts itself, add "from: length".
  length: { width: 2, encoding: big-endian }

header:
  request:
    - { name: tpduId, bytes: '0x60' }
    - { name: destination, type: hex, width: 2 }
    - { name: source, type: hex, width: 2 }
    - { name: type, bcd: true, width: 2 }
    - { name: seq, type: number, bcd: true, width: 3 }
    - { name: posId, width: 16 }
  reply:
    - { name: tpduId, bytes: '0x60' }
    - { name: destination, echo: source }
    - { name: source, echo: destination }
    - { name: type, bcd: true, width: 2 }
    - echo: seq
    - echo: posId
    - { name: responseCode, width: 2 }

groups:
  number:
    - { name: transactionNo, bcd: true, width: 10 }
  payment:
    - { name: transactionNo, bcd: true, width: 10 }
    - { name: status, width: 10 }
    - { name: amount, bcd: true, width: 6 }
    - { name: approvalNo, width: 32 }
    - { name: expiresAt, bcd: true }

messages:
  '0800':
    operation: signOn
    replyType: '0810'
    request: [{ name: key, width: 64 }]
  '0820':
    operation: echo
    replyType: '0830'
  '0200':
    operation: create
    replyType: '0210'
    request:
      - { name: orderNo, width: 32 }
      - { name: amount, bcd: true, width: 6 }
      - { name: description, width: 40 }
    reply: [{ group: payment }, { name: qr, width: 200 }]
  '0100':
    operation: lookUp
    replyType: '0110'
    request: [{ group: number }]
    reply: [{ group: payment }]
  '0220':
    operation: confirm
    replyType: '0230'
    request: [{ group: number }]
    reply: [{ group: payment }]
  '0400':
    operation: cancel
    replyType: '0410'
    request: [{ group: number }, { name: orderNo, width: 32 }]
    reply: [{ group: payment }]

words:
  responseCode:
    '0000': '00'
    '1000': '09'
    '2001': '05'
    '2002': '68'
    '2003': '17'
    '2004': 'R1'
    '2005': 'R2'
    '4000': '30'
    '4010': '58'
    '4042': '25'
    '4091': '94'
    '5030': '91'
    '4090': '12'
    otherwise: '12'
