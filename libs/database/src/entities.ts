import { Column, Entity, PrimaryColumn } from 'typeorm';

// The tables of standalone mode. Their exact types are in the migrations.

@Entity('Tenants')
export class Tenant {
  @PrimaryColumn() TenantId!: number;
  /** JSON, as in Pleasanter; `AllowIpAddresses` is the only member. */
  @Column({ type: String, nullable: true }) ContractSettings!: string | null;
}

@Entity('Users')
export class User {
  @PrimaryColumn() UserId!: number;
  @Column() TenantId!: number;
  @Column() LoginId!: string;
  @Column() Language!: string;
  @Column() Disabled!: boolean;
  @Column() ApiKeyHash!: string;
  /** One address or range a line. */
  @Column({ type: String, nullable: true }) ApiAllowIpAddressRange!: string | null;
}

/** Outlives its user, so that no one inherits the id, and with it their tokens and exclusions. */
@Entity('IssuedUserIds')
export class IssuedUserId {
  @PrimaryColumn() UserId!: number;
  @Column() LoginId!: string;
}
