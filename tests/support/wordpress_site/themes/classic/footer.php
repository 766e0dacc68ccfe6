<?php
echo '<footer>The footer</footer>';
wp_footer();
echo '</body></html>';
