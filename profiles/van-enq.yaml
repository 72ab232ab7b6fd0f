# yaml-language-server: $schema=./profile.schema.json
# An example of a framing, not a certified vendor protocol.
description: ENQ, one request and its reply, three ACKs, EOT. A fixed header, then FS-separated fields.
charset: euc-kr
time: { pattern: yyMMddHHmmss, zone: Asia/Seoul }

envelope:
  parts: [STX, length, body, ETX, checksum]
  length: { width: 4, from: body, to: ETX }
  checksum: { algorithm: xor, from: length, to: ETX }

conversation:
  requests: one
  greeting: ENQ
  replyAcks: 3
  farewell: EOT

header:
  request:
    - { name: type, width: 3 }
    - { name: posId, width: 16 }
    - { name: sentAt, type: time }
    - { name: seq, type: number, width: 6 }
    - bytes: FS
  reply:
    - { name: type, width: 3 }
    - echo: posId
    - { name: now }
    - echo: seq
    - bytes: FS
    - { name: responseCode, until: FS }
    - { name: message, from: responseCode, type: text, width: 32, until: FS }

groups:
  payment:
    - { name: transactionNo, until: FS }
    - { name: status, until: FS }
    - { name: amount, until: FS }
    - { name: approvalNo, until: FS }
    - { name: approvedAt, until: FS }

messages:
  Q10:
    operation: create
    replyType: Q15
    request:
      - { name: orderNo, until: FS }
      - { name: amount, until: FS }
      - { name: description, width: 40, until: FS }
    reply: [{ group: payment }, { name: qr, until: FS }]
  Q20:
    operation: lookUp
    replyType: Q25
    request: [{ name: transactionNo, until: FS }]
    reply: [{ group: payment }]
  Q30:
    operation: confirm
    replyType: Q35
    request: [{ name: transactionNo, until: FS }]
    reply: [{ group: payment }]
  # The net cancel, which a terminal sends when it gets no EOT.
  Q40:
    operation: cancel
    replyType: Q45
    request:
      - { name: transactionNo, until: FS }
      - { name: orderNo, until: FS }
    reply: [{ group: payment }]
  Q90:
    operation: echo
    replyType: Q95

words:
  message:
    '0000': 정상
    '1000': 결제 대기
    '2001': 승인 거절
    '2002': 시간 초과
    '2003': 취소됨
    '2004': 승인 취소됨
    '2005': 환불됨
    '5030': 다시 시도하세요
    otherwise: 처리 불가
