import { useQuery } from '@tanstack/react-query';
import type { Access, Permission } from '../../shared/client/index.ts';
import { queries } from '../queries.ts';

/** Undefined until the server has said who the key is. */
export function useAccess(): Access | undefined {
  return useQuery(queries.access()).data;
}

/** Whether to show a control. The server refuses the request in any case. */
export function useCan(permission: Permission): boolean {
  return useAccess()?.can.includes(permission) ?? false;
}
