import type { BuildServices } from '../build/services.ts';
import type { Git } from '../git/git.ts';
import type { Sources } from '../source/sources.ts';
import type { Backlog } from '../support/backlog.ts';
import type { Schedules } from '../temporal/schedules.ts';
import type { Workflows } from '../temporal/workflows.ts';
import type { Overviews } from './overviews.ts';
import type { ReleaseRecords } from './records.ts';
import type { Repairs } from './repair.ts';

/** What releases are made with. */
export interface ReleaseServices extends BuildServices {
  backlog: Backlog;
  git: Git;
  sources: Sources;
  records: ReleaseRecords;
  repairs: Repairs;
  schedules: Schedules;
  workflows: Workflows;
  overviews: Overviews;
}
