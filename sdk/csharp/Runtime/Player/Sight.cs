namespace Throng
{
    public static class Sight
    {
        const double LeaveFactor = 1.05;

        /// <summary>
        /// Whether to draw an object. It comes into sight at the radius and goes out a twentieth further, so that it does
        /// not flicker. Keep that inside Client.Status.Radius, and objects never pop in.
        /// </summary>
        public static bool Sees(Position eye, Position target, float radius, bool saw)
        {
            double x = (double)target.X - eye.X, y = (double)target.Y - eye.Y, height = (double)target.Height - eye.Height;
            double reach = saw ? radius * LeaveFactor : radius;
            return reach >= 0 && x * x + y * y + height * height <= reach * reach;
        }
    }
}
