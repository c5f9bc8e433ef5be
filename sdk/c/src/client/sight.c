#include <math.h>

#include "client/state.h"

#define HYSTERESIS 1.1
#define MARGIN 0.95 /* lets an object enter the view before it must be drawn */

bool throng_client_in_sight(const throng_client *c, throng_position eye, throng_position object, float radius,
                            bool was_in_sight) {
    double reach = radius > 0 ? radius : HUGE_VAL;
    if (c && c->stay.radius > 0) {
        reach = fmin(reach, c->stay.radius * MARGIN / HYSTERESIS);
    }
    if (was_in_sight) {
        reach *= HYSTERESIS;
    }
    double x = (double)object.x - eye.x, y = (double)object.y - eye.y, height = (double)object.height - eye.height;
    return x * x + y * y + height * height <= reach * reach;
}
