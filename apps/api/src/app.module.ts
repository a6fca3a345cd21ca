import { type DynamicModule, Module } from '@nestjs/common';
import { Locks, Lookout, type Siblings, Values, Watches } from '#sessions';
import { Store } from '#store';
import { CallTools } from './calls/call';
import { SessionController } from './controllers/session.controller';
import { SharingController } from './controllers/sharing.controller';
import { SiteController } from './controllers/site.controller';
import { ValuesController } from './controllers/values.controller';

@Module({ controllers: [ValuesController, SharingController, SessionController, SiteController] })
export class AppModule {
  /** The libs know nothing of Nest, so they are built here and provided as values. */
  static on(store: Store, tools: CallTools, siblings?: Siblings): DynamicModule {
    const values = new Values(store);
    const lookout = new Lookout(store, siblings);
    return {
      module: AppModule,
      providers: [
        { provide: Store, useValue: store },
        { provide: CallTools, useValue: tools },
        { provide: Values, useValue: values },
        { provide: Watches, useValue: new Watches(values, lookout) },
        { provide: Locks, useValue: new Locks(store, values, lookout) },
      ],
    };
  }
}
