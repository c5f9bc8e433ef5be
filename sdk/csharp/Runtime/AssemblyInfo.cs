using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Throng.Tests")]
[assembly: InternalsVisibleTo("Throng.Driver")]
