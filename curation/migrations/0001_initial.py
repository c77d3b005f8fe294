import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.core.management import call_command
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def create_rate_limit_table(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    call_command("createcachetable", database=editor.connection.alias)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Analysis",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "recipe",
                    models.CharField(choices=[("noise-aware", "noise-aware"), ("paper", "paper")], max_length=16),
                ),
                ("method_version", models.PositiveIntegerField()),
                ("decoder", models.TextField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[("accept", "accept"), ("review", "review"), ("reject", "reject")],
                        db_index=True,
                        max_length=16,
                    ),
                ),
                ("gain", models.FloatField()),
                ("alignment_loss", models.FloatField()),
                ("kept", models.FloatField()),
                ("ms_ssim", models.FloatField(blank=True, null=True, verbose_name="MS-SSIM")),
                ("ms_ssim_developed", models.FloatField(blank=True, null=True, verbose_name="MS-SSIM, developed")),
                ("measured", models.JSONField()),
                ("displayed", models.JSONField(help_text="How the viewer codes and develops the frames.")),
            ],
            options={
                "verbose_name_plural": "analyses",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.PositiveBigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Camera",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "sensor",
                    models.CharField(
                        blank=True,
                        choices=[("bayer", "Bayer"), ("x-trans", "X-Trans")],
                        help_text="Blank until a raw file shows it.",
                        max_length=16,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "is_curator",
                    models.BooleanField(
                        default=False, help_text="Sees all work, and accepts or rejects it.", verbose_name="curator"
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Bracket",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[("mosaic", "mosaic"), ("linear", "linear"), ("developed", "developed")],
                        max_length=16,
                    ),
                ),
                ("problem", models.TextField(blank=True, help_text="Why the last submission gave no pair.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "camera",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="brackets",
                        to="curation.camera",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("role", models.CharField(choices=[("clean", "Clean"), ("noisy", "Noisy")], max_length=16)),
                (
                    "is_primary",
                    models.BooleanField(default=False, help_text="The clean frame whose pairs lead the bracket."),
                ),
                ("superseded", models.BooleanField(default=False, help_text="The file has since taken another role.")),
                ("iso", models.PositiveBigIntegerField(blank=True, db_index=True, null=True, verbose_name="ISO")),
                ("exposure_s", models.FloatField(blank=True, null=True)),
                ("f_number", models.FloatField(blank=True, null=True)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("orientation", models.PositiveSmallIntegerField(default=1, help_text="EXIF's 1 to 8.")),
                ("cfa", models.CharField(blank=True, max_length=16, verbose_name="filter array")),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="captures", to="curation.blob"
                    ),
                ),
                (
                    "bracket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="captures", to="curation.bracket"
                    ),
                ),
            ],
            options={
                "ordering": ["bracket_id", "role", models.OrderBy(models.F("iso"), nulls_last=True), "pk"],
            },
        ),
        migrations.CreateModel(
            name="MaskRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("number", models.PositiveIntegerField(help_text="Counts from 1 within the pair.")),
                ("kept", models.FloatField(help_text="Share of the overlap that the mask keeps.")),
                (
                    "analysis",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="masks", to="curation.analysis"
                    ),
                ),
                (
                    "blob",
                    models.ForeignKey(
                        help_text="A PNG of the noisy frame's size, unrotated; 255 keeps.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="curation.blob",
                    ),
                ),
                (
                    "overlay",
                    models.ForeignKey(
                        help_text="A transparent PNG to lay over the large noisy picture.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="curation.blob",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Pair",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("accepted", "Accepted"), ("rejected", "Rejected")],
                        db_index=True,
                        default="pending",
                        max_length=16,
                    ),
                ),
                (
                    "mask_status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("accepted", "Accepted"), ("rejected", "Rejected")],
                        default="pending",
                        max_length=16,
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=0, help_text="Rises with every analysis and decision."),
                ),
                (
                    "superseded",
                    models.BooleanField(default=False, help_text="One of its frames has since taken another role."),
                ),
                (
                    "analysis",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="curation.analysis",
                    ),
                ),
                (
                    "bracket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pairs", to="curation.bracket"
                    ),
                ),
                (
                    "clean",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pairs_as_clean",
                        to="curation.capture",
                    ),
                ),
                (
                    "mask",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="curation.maskrevision",
                    ),
                ),
                (
                    "noisy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pairs_as_noisy",
                        to="curation.capture",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="maskrevision",
            name="pair",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="masks", to="curation.pair"
            ),
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("subject", models.CharField(choices=[("pair", "Pair"), ("mask", "Mask")], max_length=16)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("accept", "Accept"), ("reject", "Reject"), ("reopen", "Reopen")], max_length=16
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(help_text="The pair's revision once this was decided.")),
                (
                    "analysis",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="curation.analysis"
                    ),
                ),
                (
                    "curator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "mask",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="curation.maskrevision",
                    ),
                ),
                (
                    "pair",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="curation.pair"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="analysis",
            name="pair",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="analyses", to="curation.pair"
            ),
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "view",
                    models.CharField(
                        choices=[
                            ("clean_thumbnail", "Clean Thumbnail"),
                            ("clean_large", "Clean Large"),
                            ("clean_crop", "Clean Crop"),
                            ("noisy_thumbnail", "Noisy Thumbnail"),
                            ("noisy_large", "Noisy Large"),
                            ("noisy_crop", "Noisy Crop"),
                        ],
                        max_length=16,
                    ),
                ),
                ("media_type", models.CharField(max_length=32)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("analysis", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="curation.analysis")),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="curation.blob"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scene",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("author", models.CharField(help_text="Whom to credit.", max_length=200)),
                (
                    "licence",
                    models.CharField(
                        choices=[
                            ("CC-BY-SA-4.0", "CC BY-SA 4.0"),
                            ("CC-BY-4.0", "CC BY 4.0"),
                            ("CC0-1.0", "CC0 (public domain)"),
                            ("CC-BY-NC-4.0", "CC BY-NC 4.0"),
                            ("unstated", "Unstated"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        choices=[("train", "Train"), ("validation", "Validation"), ("test", "Test")],
                        default="train",
                        max_length=16,
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(default=False, help_text="The noise was computed, not photographed."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "contributor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="scenes", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="bracket",
            name="scene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="brackets", to="curation.scene"
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "named_clean",
                    models.BooleanField(default=False, help_text="The contributor said that this frame is clean."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("received", "Received"),
                            ("readable", "Readable"),
                            ("refused", "Refused"),
                            ("left_out", "Left Out"),
                            ("used", "Used"),
                        ],
                        default="received",
                        max_length=16,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[("clean", "Clean"), ("noisy", "Noisy")],
                        help_text="Blank unless the file is used.",
                        max_length=16,
                    ),
                ),
                ("cause", models.TextField(blank=True, help_text="Why the file was refused or left out.")),
                ("reading", models.JSONField(blank=True, help_text="What the file says about itself.", null=True)),
                (
                    "grain",
                    models.FloatField(blank=True, help_text="Ranks a bracket's frames where EXIF cannot.", null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to="curation.blob"
                    ),
                ),
                (
                    "bracket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="curation.bracket"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("inspect", "Inspect"),
                            ("sort", "Sort"),
                            ("analyse", "Analyse"),
                            ("preview", "Preview"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "preview",
                    models.CharField(
                        blank=True, help_text="The key of `product`.", max_length=32, null=True, unique=True
                    ),
                ),
                (
                    "product",
                    models.JSONField(blank=True, help_text="What a preview's job makes. It has no bracket.", null=True),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[("analysis", "Analysis"), ("inference", "Inference")],
                        default="analysis",
                        max_length=16,
                    ),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(10, "Interactive"), (20, "Upload"), (25, "Visit"), (30, "Bulk")], default=20
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "attempts",
                    models.PositiveIntegerField(
                        default=0, help_text="Never reset, so it also names the current attempt."
                    ),
                ),
                ("attempt_limit", models.PositiveIntegerField(default=3)),
                ("lease_ends_at", models.DateTimeField(blank=True, null=True)),
                ("progress", models.FloatField(default=0, help_text="From 0 to 1.")),
                ("stage", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                (
                    "made_way_at",
                    models.DateTimeField(
                        blank=True, help_text="Jobs that work in steps take turns by this.", null=True
                    ),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "bracket",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="curation.bracket",
                    ),
                ),
                (
                    "pair",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="curation.pair",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="curation.upload",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddConstraint(
            model_name="capture",
            constraint=models.UniqueConstraint(fields=("bracket", "blob", "role"), name="capture_once"),
        ),
        migrations.AddConstraint(
            model_name="capture",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_primary", True)), fields=("bracket",), name="one_primary_capture"
            ),
        ),
        migrations.AddConstraint(
            model_name="pair",
            constraint=models.UniqueConstraint(fields=("clean", "noisy"), name="pair_once"),
        ),
        migrations.AddConstraint(
            model_name="pair",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", "pending"),
                    models.Q(("analysis__isnull", False), ("mask__isnull", False)),
                    _connector="OR",
                ),
                name="decided_pair_is_analysed",
            ),
        ),
        migrations.AddConstraint(
            model_name="pair",
            constraint=models.CheckConstraint(
                condition=models.Q(("status", "accepted"), ("superseded", True), _negated=True),
                name="accepted_is_current",
            ),
        ),
        migrations.AddConstraint(
            model_name="maskrevision",
            constraint=models.UniqueConstraint(fields=("pair", "number"), name="mask_number_once"),
        ),
        migrations.AddConstraint(
            model_name="picture",
            constraint=models.UniqueConstraint(fields=("analysis", "view"), name="picture_once"),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(fields=("bracket", "blob", "name"), name="upload_once"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "queue", "priority", "id"], name="job_claim_order"),
        ),
        migrations.RunPython(create_rate_limit_table, migrations.RunPython.noop),
    ]
