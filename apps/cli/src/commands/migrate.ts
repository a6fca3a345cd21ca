import type { Command } from 'commander';
import { withContext } from '../context';
import { JSON_FLAG, type OutputOptions, report } from '../output';

export function addMigrate(program: Command): void {
  program
    .command('migrate')
    .description('make the tables, or bring them up to date')
    .option(...JSON_FLAG)
    .action((options: OutputOptions, command: Command) => {
      let Applied: string[] = [];
      return withContext(
        command,
        { migrate: true, onMigrated: (names) => (Applied = names) },
        ({ database: { mode } }) => {
          const outcome =
            Applied.length > 0 ? `Applied ${Applied.join(', ')}.` : 'The tables are up to date.';
          report(
            options,
            { Mode: mode, Applied },
            mode === 'attached' ? "This is Pleasanter's database, which is never migrated." : outcome,
          );
          return Promise.resolve();
        },
      );
    });
}
