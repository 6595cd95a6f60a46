// Reference counts.
#include "core/context.h"

void *hx_object_create(hx_context *context, size_t size, void (*destroy)(void *object)) {
  hx_object *object = hx_ok(&context->report) ? hx_allocate(&context->report, 1, size) : NULL;
  if (!object) return NULL;
  *object = (hx_object){.references = 1, .context = context, .destroy = destroy};
  hx_retain(context);
  return object;
}

void *hx_object_finish(void *object) {
  if (!object || hx_ok(&((hx_object *)object)->context->report)) return object;
  hx_release(object);
  return NULL;
}

void hx_retain(void *object) {
  if (object) ((hx_object *)object)->references++;
}

static void destroy(hx_object *object, hx_device *device) {
  const fenv_t callers_mode = hx_enter_default_mode(); // a GPU's driver computes even here
  hx_device_enter(device);
  if (object->destroy) object->destroy(object);
  hx_device_leave(device);
  hx_free(object);
  fesetenv(&callers_mode);
}

void hx_release(void *object) {
  hx_object *header = object;
  if (!header || --header->references > 0) return;
  hx_context *context = header->context;
  if (header != &context->object) {
    destroy(header, context->device);
    if (--context->object.references > 0) return;
  }
  destroy(&context->object, NULL);
}
