#include "throng/client.h"

bool throng_in_sight(throng_position eye, throng_position object, float radius, bool was_in_sight) {
    const double leave_factor = 1.05;
    double x = (double)object.x - eye.x, y = (double)object.y - eye.y, height = (double)object.height - eye.height;
    double reach = was_in_sight ? radius * leave_factor : radius;
    return reach >= 0 && x * x + y * y + height * height <= reach * reach;
}
