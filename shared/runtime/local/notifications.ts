import { asError } from '../../core/errors.ts';
import type { Services } from '../../engine/state/services.ts';
import { outbox } from '../../storage/outbox.ts';

/** Makes one attempt at each notification that is due. It reports failures through `warn`, and never throws. */
export async function sendLocalNotifications(services: Services, warn: (message: string) => void): Promise<void> {
  const onFailure = (message: string): void => warn(`warning: ${message}`);
  try {
    if ((await outbox(services.storage).query({ limit: 1 })).length === 0) return;
    const { sendNotifications } = await import('../../runs/notifications/notify.ts');
    await sendNotifications({ ...services, onFailure });
  } catch (error) {
    onFailure(`Notifications could not be sent: ${asError(error).message}`);
  }
}
