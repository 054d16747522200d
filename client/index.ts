export type {
  AdminCircle,
  Circle,
  CircleMember,
  CircleSharing,
  CircleSummary,
  CreatedInvitation,
  Invitation,
  MemberLocation,
  SharingChange,
} from '../protocol/circles.ts';
export type { PublicConfig } from '../protocol/config.ts';
export type { Courier, CourierLocation, CourierSummary, CreatedCourier, NewCourier } from '../protocol/couriers.ts';
export type {
  CreatedDevice,
  Device,
  DeviceChange,
  DeviceKind,
  DeviceRole,
  DeviceSetup,
  LocationsResult,
  NewDevice,
} from '../protocol/devices.ts';
export type { CreatedDispatchLink, DispatchLink, DispatchTrip } from '../protocol/dispatch.ts';
export type { BackendEvent, BackendEventData, BackendEventType } from '../protocol/events.ts';
export type {
  CreatedSession,
  EndReason,
  FeedStatus,
  SessionInfo,
  Share,
  ShownFix,
  TrackingSession,
} from '../protocol/feeds.ts';
export type { Fix, NotShown, OwnLocation, TimedFix } from '../protocol/fix.ts';
export type { Block, Friend, FriendList, FriendStatus, ImportResult } from '../protocol/friends.ts';
export type { HistoryPage, HistoryPoint } from '../protocol/history.ts';
export type { NotificationChange, NotificationSettings, PushPlatform } from '../protocol/notifications.ts';
export type { NewPlace, Place, PlaceAlerts, PlaceChange, PlaceEvent } from '../protocol/places.ts';
export type { Reservation, ReservationReminder } from '../protocol/reservations.ts';
export type { NearbyFriend, NearbyList, StateKind } from '../protocol/server-messages.ts';
export type { PrivacySettings, Schedule, SettingsChange, UserInfo } from '../protocol/settings.ts';
export type { Destination, Trip, TripOutcome, TripStatus } from '../protocol/trips.ts';
export type { Rejection } from '../protocol/values.ts';
export type { NearbyZone, ZoneFeature, ZoneGeometry, ZoneImport } from '../protocol/zones.ts';
export { type AdminClient, type AdminClientOptions, createAdminClient } from './admin.ts';
export type { FriendshipImport, UserPair, ZoneImportOptions } from './admin-imports.ts';
export type { CircleState, CircleWatch } from './circle-watch.ts';
export { type Client, type ClientOptions, createClient, type ShareOptions } from './client.ts';
export type { ConnectionState, ConnectionTiming } from './connection.ts';
export { type DispatchOptions, type DispatchState, type DispatchWatch, watchDispatch } from './dispatch.ts';
export { hasCode, NearbyError, type NearbyErrorCode } from './errors.ts';
export type { FixInput, LocationObject } from './fix-input.ts';
export type { Position } from './geo.ts';
export { getConfig } from './http.ts';
export type { Nearby } from './nearby-list.ts';
export type { Observable, Unsubscribe } from './observable.ts';
export { geolocationSource, type PositionSource, type Reporter, type ReportOptions } from './reporter.ts';
export type { Session, SessionOptions } from './session.ts';
export type { FriendshipChange, SessionEvents } from './session-events.ts';
export type { Time, TimeRange, TrackingChange, TrackingOptions } from './shared-routes.ts';
export type { WebSocketClass } from './socket.ts';
export type { TokenSource } from './token.ts';
export { type TrackingSource, type TrackingState, type TrackOptions, track } from './tracking-source.ts';
export type { KeyValueStore } from './upload-queue.ts';
export { createUploader, type Uploader, type UploaderOptions, type UploaderState } from './uploader.ts';
export { type Viewer, type ViewerState, type ViewOptions, view } from './viewer.ts';
