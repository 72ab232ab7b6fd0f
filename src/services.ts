import type { ChannelService } from './channels/channel-service';
import type { Access } from './merchants/access';
import type { AdminService } from './merchants/admin-service';
import type { PaymentService } from './payments/payment-service';
import type { SupportService } from './payments/support-service';
import type { PollingService } from './polling/polling-service';
import type { WaitService } from './polling/wait-service';
import type { ReportService } from './reports/report-service';
import type { Log } from './runtime/log';
import type { Metrics } from './runtime/metrics';
import type { Traffic } from './runtime/traffic';
import type { Playground } from './sandbox/playground';
import type { SandboxService } from './sandbox/sandbox-service';

/** All that an adapter may use. */
export interface Services {
  access: Access;
  polling: PollingService;
  waits: WaitService;
  payments: PaymentService;
  channels: ChannelService;
  admin: AdminService;
  support: SupportService;
  reports: ReportService;
  /** Only in sandbox mode. */
  sandbox: SandboxService | undefined;
  playground: Playground | undefined;
  log: Log;
  metrics: Metrics;
  traffic: Traffic;
  /** Why the node cannot serve, if it cannot. */
  unreadiness(): string | undefined;
}
