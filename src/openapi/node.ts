import { z } from 'zod';
import type { Section } from './document';

export const HEALTH: Section = {
  name: 'Node',
  description: 'About the node that answers.',
  keys: [],
  refusals: [],
  operations: [
    {
      id: 'getHealth',
      route: 'GET /healthz',
      summary: 'Is it alive?',
      answers: { 200: ['It is.', z.object({ status: z.literal('alive') })] },
    },
    {
      id: 'getReadiness',
      route: 'GET /readyz',
      summary: 'Can it serve?',
      description: 'Not while it is stopping or cannot reach PostgreSQL. Redis is not required.',
      answers: { 200: ['It can.', z.object({ status: z.literal('ready') })] },
      refusals: ['tryAgain'],
    },
  ],
};

export const ADMIN_NODE: Section = {
  ...HEALTH,
  operations: [
    {
      id: 'getStatus',
      route: 'GET /admin/v1/status',
      summary: 'Is it a sandbox?',
      keys: ['adminKey'],
      answers: { 200: ['Its mode.', z.object({ mode: z.enum(['sandbox', 'live']) })] },
      refusals: ['unauthenticated'],
    },
    ...HEALTH.operations,
    {
      id: 'getMetrics',
      route: 'GET /metrics',
      summary: 'Metrics for Prometheus',
      answers: { 200: ['Ours begin with `tillgate_`.', 'text/plain'] },
    },
  ],
};
